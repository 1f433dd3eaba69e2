# A customer who is waiting for an approval can still cancel.
opening: _at-the-review.yaml
rows: [guests: 10]
turns:
  - choose: Book it
  - user: Never mind
    model: [call: cancel]
    expect: { step: Cancelled, status: completed, audit: [void], state: { ReviewStep: { code: null } } }
