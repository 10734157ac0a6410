// Package forayv1 holds the schemas of everything that foray puts on the bus
// and in its logs.
package forayv1

import "fmt"

// Format is the version that this build writes, and the newest that it reads.
// The next is 3, because some claims in journals are marked with 2.
const Format = 1

// NoModel as Study.Model asks for no chat model.
const NoModel = "none"

// The values of Failure.Code that have a meaning of their own.
const (
	// CodeRevoked is for an attempt that was ended from outside. It does not
	// count against the task.
	CodeRevoked = "revoked"
	// CodeRejected is for a call that a person did not approve.
	CodeRejected = "rejected"
	// CodeUnknownOutcome is for a call that may have had its effect, and so is not repeated.
	CodeUnknownOutcome = "unknown_outcome"
	// CodeOutage is for an attempt that found its model away. It does not count against the task.
	CodeOutage = "outage"
	// CodeInputLost is for a task that needs a blob which the bus no longer holds. Its inputs are made again.
	CodeInputLost = "input_lost"
)

// CheckFormat refuses a record that a newer foray wrote.
func CheckFormat(format uint32) error {
	if format > Format {
		return formatError(format)
	}
	return nil
}

// formatError is the error for a record in a format newer than Format.
type formatError uint32

func (e formatError) Error() string {
	return fmt.Sprintf("the data has format %d, and this foray reads up to %d (upgrade foray)", uint32(e), Format)
}

// NewerFormat lets the module's other packages tell this error from others.
func (formatError) NewerFormat() {}
