# The named rule, the type's own rule and its range, in that order. After two more tries the session fails.
flow: credit
turns:
  - expect: { reply: { contains: car or home } }
  - user: home
  - user: 50000
  - user: 900,050
    expect:
      step: LoanStep
      audit: [{ "validate:LoanStep.application:fail": five times }]
      reply: { contains: five times }
      state: { LoanStep: { application: null } }
  - user: 450
    expect: { status: running, audit: [{ "validate:LoanStep.application:fail": hundreds }] }
  - user: 400
    expect:
      status: failed
      audit: [{ "validate:LoanStep.application:fail": "`application.amount` must be at least 500" }, halt]
      reply: { contains: cannot take this application }
