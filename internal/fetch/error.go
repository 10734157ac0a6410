package fetch

// Class says what a failure means for the research.
type Class int

// The classes of failure.
const (
	// Gone means that there is no such page: 404, 410, or no web address at all.
	Gone Class = iota + 1
	// Blocked means that the page may exist but must not or cannot be read.
	Blocked
	// Transient means that retries failed, and a later call may still succeed.
	Transient
)

func (c Class) String() string {
	switch c {
	case Gone:
		return "gone"
	case Blocked:
		return "blocked"
	case Transient:
		return "transient"
	}
	return "unknown"
}

// Error is every failure of a [Client], except that the end of the caller's
// context is returned as the context's own error.
type Error struct {
	Class Class
	// URL is the address that failed, which may be the target of a redirect.
	URL string
	// Status is the HTTP status, if there was an answer.
	Status int
	// Reason is one short line for an analyst, without the URL.
	Reason string
	// Err is the cause, if any, such as the error of [Request.Permit].
	Err error
}

func (e *Error) Error() string { return e.URL + ": " + e.Reason }

func (e *Error) Unwrap() error { return e.Err }
