# Starts in the middle. The payment provider fails, then the model, and a day later all is well.
flow: reservation
today: 2026-01-13
start: { step: DepositStep, state: { DepositStep: { dollars: 70 } } }
turns:
  - expect: { reply: { pattern: 'deposit of \$70\.' } }
  - user: 4242 4242 4242 4242
    model: [call: { pay: { card: "#2" } }]
    expect: { not_called: pay }
  - user: yes
    stubs: { DepositStep.pay: { error: no answer } }
    expect: { cut_short: true, audit: ["unknown:pay"] }
  - user: Did it work?
    model_fails: true
    expect: { error: model, step: DepositStep }
  - wait: 1 day
    user: Please try again
    model: [call: { pay: { card: "#2" } }]
    expect: { request: { contains: [Today is 2026-01-14, outcome is unknown] } }
  - user: yes
    expect: { path: [End], called: { pay: { card: { $pattern: '\*4242' } } } }
