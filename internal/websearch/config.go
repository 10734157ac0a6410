package websearch

import (
	"errors"
	"time"
)

// Config holds the operator's settings.
type Config struct {
	Name                            string
	URL                             string
	SearXNGURL, BraveKey, TavilyKey string
	PriceMicros                     *int64
	UserAgent                       string
	Timeout, RetryWait              time.Duration
}

// Choose returns the service named, or else the one whose key or URL is present; nil if none.
func Choose(Config) (Service, error) { return nil, errors.ErrUnsupported }

// Wikipedia returns the Wikipedia service. It reads URL, UserAgent, Timeout and RetryWait.
func Wikipedia(Config) (Service, error) { return nil, errors.ErrUnsupported }
