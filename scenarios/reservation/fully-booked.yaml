# A correction that leads somewhere else gives up its way back, but what is known is not asked for again.
flow: reservation
today: 2026-01-13 # a Tuesday
turns:
  - user: Two of us, on Thursday
    model: [call: [party: { guests: 2 }, date: { day: Thursday }], say: At what time?]
  - choose: "21:00"
    model: [say: In whose name?]
  - user: Ada Lovelace
    model: [call: { guest_name: { name: Ada Lovelace } }, say: Your number?]
  - user: 555 010 0199
    model: [call: { phone: { phone: 555 010 0199 } }]
  - user: Make it Saturday
    model: [call: { date: { day: Saturday } }]
    expect: { step: DateStep, reply: { contains: fully booked } }
  - user: Sunday
    model: [call: { date: { day: Sunday } }, say: At what time?]
  - choose: "18:00"
    expect: { step: ReviewStep, reply: { contains: "on 2026-01-18 at 18:00" } }
