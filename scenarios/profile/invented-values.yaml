# A model that makes values up, or improves their spelling, gets nothing stored.
flow: profile
turns:
  - user: Why do you need that?
    model:
      - call: { user_name: { name: Mary Major } }
      - say: To set up your profile. What is your name?
    expect: { step: NameStep, state: { NameStep: { name: null } } }
  - user: Zoë D'Arcy-Núñez
    model:
      - call: { user_name: { name: Zoey Darcy Nunez } }
      - call: { user_name: { name: zoe darcy nunez } }
      - say: When were you born?
    expect: { step: DobStep, state: { NameStep: { name: { first: Zoë, last: D'Arcy-Núñez } } } }
