# A specialist with no code. See docs/extender/specialists.md, and seats.yaml for a study that uses it.
kind: yearly-cost
description: Works out what a number of seats costs in a year, from a price that an earlier task found.
prompt: |
  You work out software costs. Take the price for one seat from the earlier findings,
  and the number of seats from the question. Use compute, and keep the vendor's currency.
  If there is no price for a seat, say so and do not estimate.
tools: [compute]
limits: {rounds: 4, tools: {compute: 3}}
output:
  type: object
  properties:
    seats: {type: integer}
    yearly_cost: {type: number, description: Left out if there is no price}
    currency: {type: string, description: ISO 4217}
  required: [seats]
