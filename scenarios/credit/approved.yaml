# Each check at a tool's door, and then gates that pass.
flow: credit
context: { discount: 0.5 }
turns:
  - model: [say: A car or a home loan?]
    expect: { audit: ["validate:context:ok"] }
  - user: A boat, or else a car
    model:
      - call: { choose: { product: boat } }
      - call: { choose: { product: car } }
      - say: What is your income?
    expect:
      audit: [{ "refused:choose": must be among }, "go:IncomeStep"]
      state: { ProductStep: { product: car } }
  - user: plenty
    model: [call: { income: { dollars: plenty } }, say: "In digits, please."]
    expect: { stayed: in digits, state: { IncomeStep: { income: 0 } } }
  - user: about 50k
    model: [call: { income: { dollars: 50k } }, say: How much do you need?]
    expect: { state: { IncomeStep: { income: 50000 } } }
  - user: 9,000 over ten years
    model:
      - call: { term: { months: 120 } }
      - call: { amount: { dollars: 50k } } # typed, but not in the latest message
      - call: [term: { months: 84 }, amount: { dollars: "9,000" }]
      - value: 0.25
    expect:
      status: completed
      reply: { contains: "approved, at 7.0%" }
      audit:
        - "refused:term": "`months` must be at most 84"
        - "refused:amount": never typed
        - "validate:LoanStep.application:ok"
        - "probe:RiskStep.score": 0.25
        - "validate:RiskStep.score:ok"
        - "go:DecideStep"
      state: { DecideStep: { score: 0.25, approved: true } }
