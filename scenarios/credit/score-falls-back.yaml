# A score that stays out of range never reaches the deciding step.
flow: credit
turns:
  - model: [say: A car or a home loan?]
  - user: car
    model: [call: { choose: { product: car } }, say: Your income?]
  - user: $50,000
    model: [call: { income: { dollars: "$50,000" } }, say: How much?]
  - user: 9000
    model: [call: { amount: { dollars: 9000 } }, value: 1.7, value: -0.2, say: A colleague will look.]
    expect:
      step: ManualStep
      status: completed
      audit: [{ "probe:RiskStep.score": 1.7 }, { "validate:RiskStep.score:fail": at least 0 }, "go:ManualStep"]
      state: { RiskStep: { score: null }, DecideStep: { score: null } }
