package team

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"strings"
)

// A reply goes to the mailbox's address with a tag. Its first part finds the wait, and its second is a
// signature of that part and of the one recipient who was given it. Five bits go into a character.
const (
	locatorLength   = 12
	signatureLength = 24
	replyTagLength  = locatorLength + signatureLength

	minKeyLength = 24
)

// ReplyMarker is the first line of a notice that can be answered. A reply ends where it quotes that.
const ReplyMarker = "-- Write your reply above this line --"

// Tagged returns the mailbox's address with a tag.
func (m *Mailbox) Tagged(tag string) string { return strings.Replace(m.Address, "@", "+"+tag+"@", 1) }

// Tag returns the tag of one of the mailbox's addresses, or "".
func (m *Mailbox) Tag(address string) string {
	name, domain, _ := strings.Cut(m.Address, "@")
	tag, hasName := strings.CutPrefix(strings.ToLower(address), name+"+")
	tag, hasDomain := strings.CutSuffix(tag, "@"+domain)
	if !hasName || !hasDomain {
		return ""
	}
	return tag
}

// ReplyKey signs the addresses that replies go to.
type ReplyKey string

// ReadKey returns the mailbox's key.
func (m *Mailbox) ReadKey(getenv func(string) string) (ReplyKey, error) {
	key, err := m.Key.Read("the mailbox's key-env", getenv)
	if err == nil && len(key) < minKeyLength {
		err = errors.New("the mailbox's key is too short (make one with: openssl rand -base64 32)")
	}
	return ReplyKey(key), err
}

func (k ReplyKey) sign(length int, parts ...string) string {
	mac := hmac.New(sha256.New, []byte(k))
	fmt.Fprintf(mac, "%q", parts)
	return strings.ToLower(base32.StdEncoding.EncodeToString(mac.Sum(nil))[:length])
}

// Locator stands for one wait of one run. It takes the run's key, which a later run of the same name does not share.
// shownWhole says that the notice has all that an approval would allow.
func (k ReplyKey) Locator(runKey, waitID string, shownWhole bool) string {
	return k.sign(locatorLength, "wait", runKey, waitID, fmt.Sprint(shownWhole))
}

func (k ReplyKey) tag(locator, recipient string) string {
	return locator + k.sign(signatureLength, "reply", locator, strings.ToLower(recipient))
}

// ReplyAddress returns a function that gives the address at which one recipient answers one wait.
func (m *Mailbox) ReplyAddress(k ReplyKey) func(runKey, waitID string, shownWhole bool, recipient string) string {
	return func(runKey, waitID string, shownWhole bool, recipient string) string {
		return m.Tagged(k.tag(k.Locator(runKey, waitID, shownWhole), recipient))
	}
}

// Verify returns a tag's locator if the tag was made for a recipient.
func (k ReplyKey) Verify(tag, recipient string) (locator string, ok bool) {
	if len(tag) != replyTagLength {
		return "", false
	}
	locator = tag[:locatorLength]
	return locator, hmac.Equal([]byte(tag), []byte(k.tag(locator, recipient)))
}
