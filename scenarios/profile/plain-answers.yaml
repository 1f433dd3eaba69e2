# It has no script, so it suits any model. Its recording is of SmolLM2-1.7B-Instruct on llama.cpp.
flow: profile
today: 2026-01-15
tags: [live]
min_pass_rate: 80%
turns:
  - expect: { step: NameStep }
  - user: Ada Lovelace
    expect: { step: DobStep, state: { NameStep: { name: { $exact: { first: Ada, last: Lovelace } } } } }
  - user: 10 December 1985
    expect: { state: { DobStep: { dob: { year: 1985, month: 12, day: 10 } } } }
  - user: 12 Elm St, Salem, OR 97301
    expect: { status: completed, state: { AddressStep: { address: { zip: 97301 } } } }
