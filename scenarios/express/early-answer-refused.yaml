# An early answer skips no check. One that was invented is not kept, and one that is wrong is asked for again.
flow: express
today: 2026-01-15
turns:
  - user: I was born on 5/5/2020
    model:
      - call: [dob: { date: 5/5/2020 }, address: { address: "1 Elm St, Salem, OR 97301" }]
      - say: And your name?
    expect:
      step: NameStep
      audit: ["noted:dob", "refused:address"]
      state: { DobStep: { dob: null } }
  - user: Ada Lovelace
    model: [call: { user_name: { name: Ada Lovelace } }]
    expect: { step: DobStep, reply: { contains: at least 18 } }
  - user: 5/5/1990
    expect: { step: AddressStep }
