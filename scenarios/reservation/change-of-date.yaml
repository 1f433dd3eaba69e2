# A correction redoes the availability, keeps the contact, and comes back. One that is refused changes nothing.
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
  - user: Actually, make it Monday
    model: [call: { date: { day: Monday } }]
    expect:
      step: ReviewStep
      reply: { contains: closed on Mondays }
      state: { DateStep: { day: 2026-01-15 }, TimeStep: { time: "21:00" } }
  - user: Friday, then
    model: [call: { date: { day: Friday } }, say: At what time?]
    expect:
      step: TimeStep
      choices: ["18:00", "19:30", "21:00"]
      audit: [{ "reopen:DateStep": TimeStep }]
      state: { DateStep: { day: 2026-01-16 }, TimeStep: { time: null } }
  - choose: "19:30"
    expect:
      step: ReviewStep
      audit: ["keep:ContactStep", "keep:ReviewStep"]
      reply: { contains: "on 2026-01-16 at 19:30" }
