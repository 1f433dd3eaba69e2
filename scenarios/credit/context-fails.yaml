# The gate on the start-up context fails the session before its first step is entered.
flow: credit
context: { discount: 9 }
turns:
  - user: Hello
    expect:
      status: failed
      audit: [{ "validate:context:fail": "`context.discount` must be at most 2" }]
      state: { ProductStep: { products: [] } }
