# The bot is silent while a person has the conversation, and knows afterwards what was said.
flow: reservation
today: 2026-01-13 # a Tuesday
context: { name: { first: Ada, last: Lovelace }, phone: "5550100199" }
turns:
  - user: We are 2, on Friday
    model: [call: [party: { guests: 2 }, date: { day: Friday }], say: At what time?]
  - choose: "18:00"
  - user: Let me talk to someone
    model: [call: person]
    expect: { status: waiting, reply: { contains: colleague }, choices: [], audit: [hand-over] }
  - user: Book it
    expect: { status: waiting, reply: { lacks: a }, state: { ReviewStep: { code: null } } }
  - restart: true
    operator: { write: Hello. Would Sunday suit you better? }
    expect: { status: waiting, reply: { contains: Sunday } }
  - operator: { resume: DateStep }
    model: [say: On which day?]
    expect: { status: running, step: DateStep, request: { contains: Would Sunday suit } }
