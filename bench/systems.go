package main

import (
	"context"
	"time"
)

// driver submits all runs of a round at once, and returns the time from the
// first submission to the last completion.
type driver func(context.Context, round) (time.Duration, error)

type system struct {
	// name is for -systems, and title for the table.
	name, title, durability string
	start                   func(context.Context, *rig) (driver, error)
	// goal is the least that foray's tasks a second must be, as a multiple of
	// this system's; hopGoal is the most that its hop may be. Zero means none.
	goal, hopGoal float64
}

const (
	// subject names the system that the others are compared with.
	subject = "foray"

	natsDefaultSync = "2m"
	forayDurability = "Log: Redis, `appendfsync always`. Queues and journals: NATS files, synced every 2 min"
)

var systems = []system{
	{name: subject, title: "foray", durability: forayDurability, start: foray{syncInterval: natsDefaultSync}.start},
	{name: "foray-steps", title: "foray, four steps a task", durability: forayDurability, start: foray{steps: 4, syncInterval: natsDefaultSync}.start},
	{
		name: "foray-sync", title: "foray, NATS syncs every write", start: foray{syncInterval: "always"}.start,
		durability: "Log: Redis, `appendfsync always`. Queues and journals: NATS, `sync_interval: always`",
	},
	{name: "floor", title: "The floor", durability: "No state. Queues: NATS files, synced every 2 min", start: startFloor, goal: 0.5, hopGoal: 4},
}
