# Every reason to refuse a name. With no `model:` lines, it runs on `offline`.
flow: profile
today: 2026-01-15
turns:
  - user: Cher
    expect: { step: NameStep, stayed: first and last name }
  - user: Ada L.
    expect: { step: NameStep, stayed: last name in full }
  - user: John Doe
    expect: { step: NameStep, stayed: placeholder }
  - user: Hi there
    expect: { step: NameStep, stayed: not look like a name }
  - user: I'd rather not say
    expect: { step: NameStep, stayed: not look like a name }
  - user: my name is Ada Lovelace
    expect: { step: NameStep, stayed: not look like a name }
  - user: Why do you ask?
    expect: { state: { NameStep: { name: null } } }
  - user: Dr. Maria de la Cruz, PhD
    expect:
      step: DobStep
      state: { NameStep: { name: { first: Maria, middle: null, last: de la Cruz, suffix: PhD } } }
