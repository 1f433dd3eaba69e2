# A score out of range is asked for again. The top of the range is inside it.
flow: credit
turns:
  - model: [say: A car or a home loan?]
  - user: car
    model: [call: { choose: { product: car } }, say: Your income?]
  - user: $50,000
    model: [call: { income: { dollars: "$50,000" } }, say: How much?]
  - user: 9000
    model: [call: { amount: { dollars: 9000 } }, value: 1.7, value: 1]
    expect:
      audit: [{ "validate:RiskStep.score:fail": must be at most 1 }, "validate:RiskStep.score:ok"]
      reply: { contains: cannot offer }
      state: { DecideStep: { score: 1, approved: false } }
