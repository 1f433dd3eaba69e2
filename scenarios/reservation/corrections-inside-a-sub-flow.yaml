# A correction of the sub-flow's own step, and then of its caller's. Both come back to the phone number.
flow: reservation
today: 2026-01-13 # a Tuesday
turns:
  - user: Two of us, on Thursday
    model: [call: [party: { guests: 2 }, date: { day: Thursday }], say: At what time?]
  - choose: "21:00"
    model: [say: In whose name?]
  - user: Ada Lovelace
    model: [call: { guest_name: { name: Ada Lovelace } }, say: Your number?]
  - user: Sorry, it is Ada King
    model: [call: { guest_name: { name: Ada King } }, say: Your number?]
    expect: { step: PhoneStep, audit: ["reopen:GuestStep", "keep:PhoneStep"] }
  - user: And we are eight now
    model: [call: { party: { guests: 8 } }, say: At what time?]
    expect: { step: TimeStep, choices: ["18:00"], audit: ["reopen:PartyStep", "keep:DateStep"] }
  - choose: "18:00"
    model: [say: Your number?]
    expect: { step: PhoneStep, audit: ["keep:ContactStep"] }
  - user: 555 010 0199
    model: [call: { phone: { phone: 555 010 0199 } }]
    expect:
      reply: { contains: "A table for 8 on 2026-01-15 at 18:00" }
      state: { ContactStep: { contact: { name: { last: King } } } }
