# A code step skips itself when it has what it needs.
flow: reservation
today: 2026-01-13 # a Tuesday
context: { name: { first: Ada, last: Lovelace }, phone: "5550100199" }
turns:
  - user: Two of us, on Thursday
    model: [call: [party: { guests: 2 }, date: { day: Thursday }], say: At what time?]
  - choose: "18:00"
    expect: { step: ReviewStep, choices: [Book it], state: { ContactStep: { contact: { phone: 5550100199 } } } }
