# Each language has its own ways to say yes.
opening: _at-the-review.yaml
rows: [guests: 6]
locale: es
turns:
  - choose: Reservar
  - user: 4242 4242 4242 4242
    model: [call: { pay: { card: "#4" } }]
    expect: { reply: { contains: termina en 4242 }, choices: [Sí, No] }
  - user: sure
    model: [call: { pay: { card: "#4" } }]
    expect: { audit: [void] }
  - user: ¡Vale!
    expect: { status: completed }
