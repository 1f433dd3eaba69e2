# Every reason to refuse an address.
flow: profile
today: 2026-01-15
turns:
  - user: Ada Lovelace
  - user: 1990-04-12
  - user: ada@example.com
    expect: { step: AddressStep, stayed: not look like an address }
  - user: Portland, OR 97006
    expect: { step: AddressStep, stayed: missing the street }
  - user: 123 K St., OR 97006
    expect: { step: AddressStep, stayed: missing the city }
  - user: 123 K St., Portland 97006
    expect: { step: AddressStep, stayed: missing the state }
  - user: 123 K St., Portland, OR
    expect: { step: AddressStep, stayed: missing the ZIP }
  - user: 123 K St., Portland, OR 970
    expect: { step: AddressStep, stayed: five digits }
  - user: 123 K St., Portland, ZZ 97006
    expect: { step: AddressStep, stayed: unknown state }
  - user: 123 K St. North Tinytown OR 97006
    expect: { step: AddressStep, stayed: which part is the city }
  - user: Why do you ask?
    expect: { state: { AddressStep: { address: null } } }
  - user: 123 K St. Portland, OR 97006
    expect:
      status: completed
      state: { AddressStep: { address: { street: 123 K St., city: Portland, state: OR, zip: 97006 } } }
