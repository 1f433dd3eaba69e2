# The size of the party decides on a deposit and an approval.
opening: _at-the-review.yaml
tags: [smoke]
budget: { model_calls: 2 }
rows:
  - { guests: 5, step: End, status: completed }
  - { guests: 6, step: DepositStep, status: running }
  - { guests: 8, step: DepositStep, status: running }
  - { guests: 9, step: ReviewStep, status: waiting }
turns:
  - choose: Book it
    expect: { step: <step>, status: <status> }
