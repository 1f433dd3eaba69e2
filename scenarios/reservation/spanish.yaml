# Prompts, fixed wording and buttons come from the locale's folder. The time's prompt falls back to the default.
flow: reservation
today: 2026-01-13 # a Tuesday
locale: es-MX
context: { name: { first: Ada, last: Lovelace }, phone: "5550100199" }
turns:
  - user: Para dos, el sábado
    model: [call: [party: { guests: 2 }, date: { day: sábado }]]
    expect: { reply: { contains: Ese día está completo }, request: { contains: [en español, ¿Para cuántas personas?] } }
  - user: El viernes
    model: [call: { date: { day: El viernes } }, say: ¿A qué hora?]
    expect: { request: { contains: [en español, these times are free] } }
  - choose: "19:30"
    expect: { reply: { contains: "Una mesa para 2 el 2026-01-16" }, choices: [Reservar] }
  - user: Mejor el lunes
    model: [call: { date: { day: lunes } }]
    expect: { reply: { contains: Los lunes cerramos. } }
  - choose: Reservar
    expect: { status: completed, reply: { contains: reservada } }
