# Code reads a plain date or address, and leaves anything else to the model. A turn with no `model:` makes no call.
flow: express
today: 2026-01-15
turns:
  - expect: { reply: { contains: What is your full name? } }
  - user: Cher
    model: [call: { user_name: { name: Cher } }]
    expect: { reply: { contains: first and last name } }
  - user: Ada Lovelace
    model: [call: { user_name: { name: Ada Lovelace } }]
    expect: { step: DobStep, reply: { contains: What is your date of birth? } }
  - user: Why do you ask?
    model: [say: To check that you are an adult.]
    expect: { step: DobStep }
  - user: 5/5/2020
    expect: { stayed: "18", reply: { contains: at least 18 }, audit: ["heard:plain_date"] }
  - user: 5/5/1990
    expect: { step: AddressStep, state: { DobStep: { dob: { year: 1990, month: 5, day: 5 } } } }
  - user: 123 K St.
    model: [call: { address: { address: 123 K St. } }]
    expect: { stayed: missing the city }
  - user: 123 K St. Portland, OR 97006
    expect:
      status: completed
      state: { AddressStep: { address: { street: 123 K St., city: Portland, state: OR, zip: 97006 } } }
