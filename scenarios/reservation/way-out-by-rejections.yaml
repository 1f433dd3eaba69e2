# The last turn can still succeed. The last rejection cannot.
flow: reservation
today: 2026-01-13 # a Tuesday
turns:
  - expect: { step: PartyStep }
  - user: I forgot
  - user: 40
  - user: 4
    expect: { step: DateStep, audit: ["heard:plain_number"] }
  - user: some day
  - user: Monday
    expect: { step: DateStep }
  - user: 2020-01-01
    expect: { step: PhoneUs, stayed: has passed }
