# The flow's tool set also leaves a sub-flow. A tool of a step that is neither behind nor ahead is not on offer.
flow: reservation
today: 2026-01-13 # a Tuesday
turns:
  - user: Two of us, on Thursday
    model: [call: [party: { guests: 2 }, date: { day: Thursday }], say: At what time?]
  - choose: "21:00"
    model: [say: In whose name?]
  - user: Ada Lovelace
    model: [call: { guest_name: { name: Ada Lovelace } }, say: Your number?]
  - user: Forget it
    model: [call: book, call: cancel]
    expect: { step: Cancelled, status: completed, audit: ["refused:book"], reply: { contains: nothing is booked } }
