# The bot is silent while a person has the conversation, and knows afterwards what was said.
opening: _at-the-review.yaml
rows: [guests: 2]
turns:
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
