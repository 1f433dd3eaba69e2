# An early answer, times as choices, a sub-flow, and a booking that no model has a hand in.
flow: reservation
today: 2026-01-13 # a Tuesday
turns:
  - user: Two of us, on Thursday
    model: [call: [party: { guests: 2 }, date: { day: Thursday }], say: At what time?]
    expect: { step: TimeStep, choices: ["18:00", "21:00"], audit: ["early:date"] }
  - user: Half past seven?
    model: [call: { time: { time: "19:30" } }, say: That one is taken.]
    expect: { step: TimeStep, choices: ["18:00", "21:00"], audit: ["refused:time"] }
  - choose: "21:00"
    model: [say: In whose name?]
    expect:
      step: GuestStep
      choices: []
      audit: ["chosen:time", "go:ContactStep", "subflow:GuestStep"]
      state: { GuestStep: { purpose: table } }
  - user: Ada Lovelace
    model: [call: { guest_name: { name: Ada Lovelace } }, say: Your number?]
  - user: 555 010 0199
    model: [call: { phone: { phone: 555 010 0199 } }]
    expect:
      step: ReviewStep
      reply: { contains: "A table for 2 on 2026-01-15 at 21:00" }
      audit: ["go:Reached", return, "go:ReviewStep"]
      state: { ContactStep: { contact: { name: { last: Lovelace }, phone: 5550100199 } } }
  - user: book it
    expect: { status: completed, choices: [], audit: ["chosen:book", "effect:book:settled"] }
