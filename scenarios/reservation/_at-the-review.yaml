# A known guest, up to the question whether to book. The scenario's rows say how many they are.
flow: reservation
today: 2026-01-13 # a Tuesday
context: { name: { first: Ada, last: Lovelace }, phone: "5550100199" }
turns:
  - user: We are <guests>, on Friday
    model: [call: [party: { guests: <guests> }, date: { day: Friday }], say: At what time?]
  - choose: "18:00"
