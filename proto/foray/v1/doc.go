// Package forayv1 holds the schemas of everything that foray puts on the bus
// and in its logs.
package forayv1

import "fmt"

// Format is the version that this build writes, and the newest that it reads.
const Format = 1

// CheckFormat refuses a record that a newer foray wrote.
func CheckFormat(format uint32) error {
	if format > Format {
		return fmt.Errorf("the data has format %d, and this foray reads up to %d (upgrade foray)", format, Format)
	}
	return nil
}
