# One model call takes all three answers. Each is stored only when its own step has run.
flow: express
turns:
  - user: Ada Lovelace, born July 4th 1927, of 1 Elm St, Salem, OR 97301
    model:
      - call:
          - user_name: { name: Ada Lovelace }
          - dob: { date: July 4th 1927 }
          - address: { address: "1 Elm St, Salem, OR 97301" }
    expect:
      status: completed
      audit: ["noted:dob", "noted:address", "go:DobStep", "early:dob", "go:AddressStep", "early:address", "go:End"]
      state: { DobStep: { dob: { year: 1927 } }, AddressStep: { address: { city: Salem } } }
