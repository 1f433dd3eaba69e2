# The flow's tool set: a lookup, a detour, no detour inside itself, and a way out of the detour.
flow: reservation
today: 2026-01-13 # a Tuesday
turns:
  - user: Two of us, on Thursday
    model: [call: [party: { guests: 2 }, date: { day: Thursday }], say: At what time?]
  - user: Can I park there?
    model: [call: about, say: "Yes, behind the house. At what time?"]
    expect: { step: TimeStep, audit: [{ "tell:about": free parking }] }
  - user: I have an allergy
    model: [call: allergies, say: To what?]
    expect: { step: AllergyStep, choices: [] }
  - user: Peanuts
    model: [call: allergies, call: { allergy: { to: Peanuts } }, call: { time: { time: "18:00" } }, say: Noted. At what time?]
    expect:
      step: TimeStep
      stayed: cannot be started now
      choices: ["18:00", "21:00"]
      audit: [return, { "refused:time": not been asked }]
      request: { contains: the kitchen has been told }
      state: { AllergyStep: { allergies: [Peanuts] } }
  - user: Another allergy
    model: [call: allergies, say: To what?]
    expect: { state: { AllergyStep: { allergies: [Peanuts] } } }
  - user: I forgot
    model: [say: Take your time.]
  - user: I still do not know
    model: [say: Take your time., say: Never mind. At what time?]
    expect: { step: TimeStep, audit: [stuck, return], reply: { contains: Never mind } }
