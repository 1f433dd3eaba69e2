# A new name redoes the sub-flow. Two changes at once both count, and the yes beside them does not.
flow: reservation
today: 2026-01-13 # a Tuesday
context: { name: { first: Ada, last: Lovelace }, phone: "5550100199" }
turns:
  - user: Two of us, on Friday
    model: [call: [party: { guests: 2 }, date: { day: Friday }], say: At what time?]
  - choose: "21:00"
  - user: Book it, but at 18:00 and we are four
    model: [call: [book, time: { time: "18:00" }, party: { guests: 4 }]]
    expect: { step: ReviewStep, reply: { contains: "for 4 on 2026-01-16 at 18:00" }, audit: ["skipped:book"] }
  - user: Put it under Grace Hopper
    model: [call: change_contact, call: { guest_name: { name: Grace Hopper } }, say: Your number?]
  - user: 555 010 0123
    model: [call: { phone: { phone: 555 010 0123 } }]
    expect: { step: ReviewStep, state: { ContactStep: { contact: { name: { last: Hopper } } } } }
