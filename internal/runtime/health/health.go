// Package health names the ways in which a store can be out of use, and says how long a caller waits for one.
package health

import (
	"context"
	"errors"
)

// Fault is a store that is away, full or refusing. An error wraps it, and adds the cause.
type Fault struct {
	// Store is "nats" or "redis".
	Store string
	Full  bool
	// Summary and Advice hold no address, so anyone may see them.
	Summary, Advice string
}

func (f *Fault) Error() string { return f.Summary }

// The faults.
var (
	NATSAway = &Fault{Store: "nats", Summary: "NATS is away", Advice: "Runs wait, and go on when it is back."}
	NATSFull = &Fault{
		Store: "nats", Full: true, Summary: "NATS is full",
		Advice: "Runs wait until old ones are deleted, or NATS is given more room.",
	}
	DiskFull = &Fault{
		Store: "nats", Full: true, Summary: "the disk of the data folder is full",
		Advice: "Runs wait until space is freed on it.",
	}
	RedisAway = &Fault{Store: "redis", Summary: "cannot reach Redis", Advice: "Runs wait, and go on when it is back."}
	RedisFull = &Fault{
		Store: "redis", Full: true, Summary: "Redis is full",
		Advice: "Runs wait until old ones are deleted, or Redis is given more room.",
	}
	// These stand for any other failure of a check, such as a wrong password.
	NATSRefuses  = &Fault{Store: "nats", Summary: "NATS refuses this server", Advice: "The server's log has the cause."}
	RedisRefuses = &Fault{Store: "redis", Summary: "Redis refuses this server", Advice: "The server's log has the cause."}
)

// FaultOf returns the fault that err wraps, or nil.
func FaultOf(err error) *Fault {
	fault, _ := errors.AsType[*Fault](err)
	return fault
}

// IsFull reports whether err comes of a store that has no room.
func IsFull(err error) bool {
	fault := FaultOf(err)
	return fault != nil && fault.Full
}

// Unless its context says otherwise, an operation on the bus waits a minute
// for a server that is away, and fails at once on one that is full.
type (
	impatientKey struct{}
	patientKey   struct{}
)

// Impatient makes operations fail at once while NATS is away. It is for
// requests that a person waits for, and for whatever holds a lock that those need.
func Impatient(ctx context.Context) context.Context {
	return context.WithValue(ctx, impatientKey{}, true)
}

// IsImpatient reports whether ctx comes from Impatient.
func IsImpatient(ctx context.Context) bool { return ctx.Value(impatientKey{}) != nil }

// Patient makes operations wait for room in a full store, so that an answer which has been paid for is
// not dropped. The wait ends with ctx, also for a context that is derived from it without its cancellation.
func Patient(ctx context.Context) context.Context { return context.WithValue(ctx, patientKey{}, ctx) }

// IsPatient reports whether ctx comes from Patient, and may still wait.
func IsPatient(ctx context.Context) bool {
	until, ok := ctx.Value(patientKey{}).(context.Context)
	return ok && until.Err() == nil
}
