# The whole flow on a scripted model, with one rejection in each step.
flow: profile
today: 2026-01-15
turns:
  - user: Hi
    model:
      - say: Hello! What is your full name?
    expect: { step: NameStep, status: running }
  - user: Madonna
    model:
      - call: { user_name: { name: Madonna } }
      - say: And your last name?
    expect:
      step: NameStep
      stayed: last name
      state: { NameStep: { name: null } }
  - user: It's Grace Brewster Hopper.
    model:
      - call: { user_name: { name: Grace Brewster Hopper } }
      - say: When were you born, Grace?
    expect:
      step: DobStep
      state: { NameStep: { name: { first: Grace, middle: Brewster, last: Hopper } } }
  - user: 09/12/1956
    model:
      - call: { dob: { date: 09/12/1956 } }
      - say: Is that September or December?
    expect:
      step: DobStep
      stayed: month's name
  - user: December 9th 1956
    model:
      - call: { dob: { date: December 9th 1956 } }
      - say: What is your address?
    expect:
      step: AddressStep
      state: { DobStep: { dob: { year: 1956, month: 12, day: 9 } } }
  - user: 12 Elm St.
    model:
      - call: { address: { address: 12 Elm St. } }
      - say: And the city, state and ZIP code?
    expect:
      stayed: missing the city
      state: { AddressStep: { address: null } }
  - user: allston massachusetts 02134
    model:
      - call: { address: { address: "12 Elm St., Allston, Massachusetts 02134" } }
      - say: Your profile is saved.
    expect:
      step: End
      status: completed
      reply: { contains: [saved] }
      state: { AddressStep: { address: { street: 12 Elm St., city: allston, state: MA, zip: 02134 } } }
