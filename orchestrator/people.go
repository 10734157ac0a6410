package orchestrator

import "errors"

// ErrAnswered is wrapped by the Refusal for a wait that is already closed.
var ErrAnswered = errors.New("already answered")
