# Every reason to refuse a date of birth.
flow: profile
today: 2026-01-15
turns:
  - user: Ada Lovelace
  - user: last spring
    expect: { step: DobStep, stayed: month and year }
  - user: 30 February 1990
    expect: { step: DobStep, stayed: does not exist }
  - user: 2026-01-16
    expect: { step: DobStep, stayed: future }
  - user: 2008-01-16
    expect: { step: DobStep, stayed: at least 18 }
  - user: 1905-01-15
    expect: { step: DobStep, stayed: over 120 }
  - user: 04/12/1990
    expect: { step: DobStep, stayed: month's name }
  - user: 25/03/98
    expect: { step: DobStep, stayed: four digits }
  - user: Why do you ask?
    expect: { state: { DobStep: { dob: null } } }
  - user: 25/03/1998
    expect:
      step: AddressStep
      state: { DobStep: { dob: { year: 1998, month: 3, day: 25 } } }
