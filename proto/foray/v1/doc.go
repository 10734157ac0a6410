// Package forayv1 holds the schemas of everything that foray puts on the bus
// and in its logs.
package forayv1

// Format is the version that this build writes, and the newest that it reads.
const Format = 1
