# Each language has its own ways to say yes.
flow: reservation
today: 2026-01-13 # a Tuesday
context: { name: { first: Ada, last: Lovelace }, phone: "5550100199" }
locale: es
turns:
  - user: We are 6, on Friday
    model: [call: [party: { guests: 6 }, date: { day: Friday }], say: At what time?]
  - choose: "18:00"
  - choose: Reservar
  - user: 4242 4242 4242 4242
    model: [call: { pay: { card: "#4" } }]
    expect: { reply: { contains: termina en 4242 }, choices: [Sí, No] }
  - user: sure
    model: [call: { pay: { card: "#4" } }]
    expect: { audit: [void] }
  - user: ¡Vale!
    expect: { status: completed }
