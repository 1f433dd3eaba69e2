# "I forgot" does not loop for ever.
flow: reservation
today: 2026-01-13 # a Tuesday
turns:
  - expect: { step: PartyStep }
  - user: I forgot
  - user: No idea
    expect: { step: PartyStep }
  - user: Still no idea
    expect: { step: PhoneUs, status: completed, audit: [stuck], reply: { contains: call us } }
