# A customer who is waiting for an approval can still cancel.
flow: reservation
today: 2026-01-13 # a Tuesday
context: { name: { first: Ada, last: Lovelace }, phone: "5550100199" }
turns:
  - user: We are 10, on Friday
    model: [call: [party: { guests: 10 }, date: { day: Friday }], say: At what time?]
  - choose: "18:00"
  - choose: Book it
  - user: Never mind
    model: [call: cancel]
    expect: { step: Cancelled, status: completed, audit: [void], state: { ReviewStep: { code: null } } }
