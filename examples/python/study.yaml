goal: Which of these companies are our customers?
subjects: [Acme, Birch, Cedar]
aspects: ["Are they a customer?"]
tasks:
  - {id: crm, kind: crm, subject: each}
