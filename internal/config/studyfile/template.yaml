# A foray study. Edit it, then: foray run -f study.yaml
# Next time, add --since last to see only what changed.

goal: Compare our competitors

# The rows of the matrix. Replace these two with your own, or keep a long list in
# a spreadsheet and pass it with --subjects FILE.
subjects:
  - name: First competitor
    site: first.example
  - name: Second competitor
    site: second.example
    # aliases: [Second Inc]
    # notes: The scheduling product, not the bank of the same name.
    # folder: ./second-docs      # saved pages, relative to this file

# With a model and web search, foray can find more subjects, or all of them.
# find:
#   what: appointment scheduling for clinics
#   criteria: [Is it sold in Germany?]
#   max_subjects: 25

# The subject that is your own product. The report then has a page on each rival.
# us: First competitor

# The columns. A type makes the answers comparable: text (the default), yes/no,
# number (with a unit), price, date, choice (with choices), list,
# table (with columns) or plans (a row for each plan, with its prices).
# Words are what a vendor's page would say; they steer the search. With a model
# you can leave them out, and it writes them once for the study.
aspects:

# Caps for the whole run. A cost cap needs a model whose price is known.
# limits: {cost_usd: 5, tokens: 2000000, tool_calls: 4000, time: 20m}

# Caps for each task of a kind.
# workers:
#   search: {rounds: 15, errors: 3, time: 2m, tools: {web_search: 5, fetch: 60}}

# What may be read, besides each subject's own site and folder.
# sources: [./analyst-notes]     # read for every subject
# allow: [reuters.com]           # if set, only these and the sites named above
# deny: [reddit.com]
# max_age: 365d                  # leave out pages known to be older
# wikipedia: true

# The report.
# language: en
# max_quotes: 3

# Where the run stops for you, and for how long.
# review: {plan: true, tools: [web_search], expire: 2d}

# Where results go: destinations that the settings file lists.
# deliver: [{to: team-slack, send: changes}]
