# The model never sees the card, and only a plain yes charges it.
opening: _at-the-review.yaml
rows: [guests: 6]
turns:
  - choose: Book it
    expect: { step: DepositStep, reply: { contains: $60 } }
  - user: It is 4000 0000 0000 0002
    model: [call: { pay: { card: "[card *0002 #4]" } }]
    expect:
      reply: { contains: Charge $60 to the card ending in 0002? }
      choices: [Yes, No]
      request: { lacks: "4000" }
      audit: ["confirmation:pay"]
  - user: Yes!
    expect: { stayed: declined, state: { DepositStep: { paid: false } } }
  - user: Then 4242-4242-4242-4242
    model: [call: { pay: { card: "[card *4242 #6]" } }]
  - user: Yes, but is it refundable?
    model: [call: { pay: { card: "[card *4242 #6]" } }]
    expect: { audit: [void, "confirmation:pay"], state: { DepositStep: { paid: false } } }
  - restart: true
    choose: Yes
    expect: { stayed: Please type it again, state: { DepositStep: { paid: false } } }
  - user: 4242424242424242
    model: [call: { pay: { card: "[card *4242 #9]" } }]
  - choose: Yes
    expect:
      status: completed
      state: { DepositStep: { $exact: { dollars: 60, paid: true } } }
      never_stored: ["42424242", 4242-4242]
      never_sent: ["42424242", 4242-4242]
