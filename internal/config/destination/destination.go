// Package destination reads the settings that say where runs may send: webhooks, Slack and e-mail.
package destination

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/foray/foray/internal/config/userfile"
	"github.com/foray/foray/internal/config/yamlfile"
	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// The types of destination.
const (
	Webhook = "webhook"
	Slack   = "slack"
	Email   = "email"
)

// DeliveryConfig is the part of the settings that says where runs may send.
type DeliveryConfig struct {
	// Destinations lack what the environment holds until ResolveDestinations.
	Destinations []*Destination
	// PublicURL is where people open the web page, with no slash at its end.
	PublicURL string
	// ReplyAddress must be set if an e-mail destination has Answers.
	ReplyAddress ReplyAddress
}

// ReplyAddress returns the secret address at which one recipient answers one wait.
type ReplyAddress func(runKey, waitID string, shownWhole bool, recipient string) string

// Destination is a place that runs may send to.
type Destination struct {
	Name, Type string
	// Trusted says that sends need no review.
	Trusted bool
	// Answers says that its notices of waits can be answered, by button or by reply.
	Answers bool
	// Notify is what every run sends to it.
	Notify []forayv1.SendContent
	// URL is a webhook's or Slack's.
	URL string
	// Secret is a webhook's signing key, or the password of User.
	Secret string
	// Server is a mail server's host and port.
	Server, TLS, User string
	From              *mail.Address
	To                []*mail.Address

	variables []variable
}

// variable is an environment variable that holds one of a destination's settings.
type variable struct {
	name string
	line int
	set  func(string) error
}

// A destination's name is part of a tool's, which may have 64 characters.
var destinationName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,49}$`)

// DeliveryFields returns the keys of the settings file that fill in c.
func (c *DeliveryConfig) DeliveryFields() []yamlfile.Field {
	return []yamlfile.Field{
		yamlfile.Key("destinations", yamlfile.Entries("destinations", c.destination)),
		yamlfile.Key("public-url", yamlfile.Into(&c.PublicURL, yamlfile.Parsed(parsePublicURL))),
	}
}

func parsePublicURL(s string) (string, error) {
	u, err := webURL(s)
	if err != nil || u.User != nil || strings.ContainsAny(s, "?#") {
		return "", errors.New("public-url must be the web page's plain address, such as https://foray.example.com")
	}
	return strings.TrimRight(u.String(), "/"), nil
}

func (c *DeliveryConfig) destination(name string, n yamlfile.Node) error {
	if !destinationName.MatchString(name) {
		return fmt.Errorf("the destination %s needs a name of up to 50 letters, digits, dashes and underscores",
			tidy.Quote(name))
	}
	d := &Destination{Name: name}
	c.Destinations = append(c.Destinations, d)
	what := "the destination " + name
	// The type is read first, since it decides the other keys.
	err := n.Pairs(what, func(key string, value yamlfile.Node) error {
		if key != "type" {
			return nil
		}
		return d.readType(value)
	})
	if err != nil {
		return err
	}
	if d.Type == "" {
		return fmt.Errorf("%s has no type: add type: webhook, slack or email", what)
	}
	given, err := d.readFields(what, n)
	if err != nil {
		return err
	}
	if err := d.check(given); err != nil {
		return fmt.Errorf("%s %w", what, err)
	}
	if d.Type == Email {
		d.TLS = cmp.Or(d.TLS, defaultTLS(d.Server))
	}
	return nil
}

func (d *Destination) readType(n yamlfile.Node) (err error) {
	d.Type, err = yamlfile.Parsed(oneOf("type", Webhook, Slack, Email))(n)
	return err
}

// readFields returns the settings that were given, whether as KEY or as KEY-env.
func (d *Destination) readFields(what string, n yamlfile.Node) (map[string]bool, error) {
	given := map[string]bool{}
	fields := d.fields()
	for i, f := range fields {
		fields[i].Read = func(n yamlfile.Node) error {
			setting := strings.TrimSuffix(f.Key, "-env")
			if given[setting] {
				return fmt.Errorf("%s has both %s and %[2]s-env: keep one", what, setting)
			}
			given[setting] = true
			return f.Read(n)
		}
	}
	return given, n.Fields(what, fields)
}

// fields returns the keys that the destination's type has.
func (d *Destination) fields() []yamlfile.Field {
	common := []yamlfile.Field{
		yamlfile.Key("type", d.readType),
		yamlfile.Key("trusted", yamlfile.Into(&d.Trusted, yamlfile.Node.Boolean)),
		yamlfile.Key("notify", yamlfile.Each(d.notify)),
	}
	if d.Type != Webhook {
		common = append(common, yamlfile.Key("answers", yamlfile.Into(&d.Answers, yamlfile.Node.Boolean)))
	}
	switch d.Type {
	case Slack:
		return slices.Concat(common, d.secretFields("url", d.setURL))
	case Webhook:
		return slices.Concat(common, d.secretFields("url", d.setURL), d.secretFields("secret", d.setKey))
	}
	return slices.Concat(common, d.emailFields())
}

// check says what the destination lacks, in words that follow its name.
func (d *Destination) check(given map[string]bool) error {
	switch {
	case !d.Trusted && slices.Contains(d.Notify, forayv1.SendContent_SEND_CONTENT_WAITS):
		return errors.New("cannot be told of waits, since each such message would wait for review itself: " +
			"add trusted: true, or take waits out of notify")
	case d.Answers && !d.Trusted:
		return errors.New("would be shown what waits for review: add trusted: true, or take out answers")
	case d.Type == Email:
		return d.checkEmail(given)
	case !given["url"]:
		return errors.New("has no address: add url, or url-env with the name of a variable that holds it")
	case d.Type == Webhook && !given["secret"]:
		return errors.New("has no signing key: add secret-env with the name of a variable that holds one (" + keyAdvice + ")")
	}
	return nil
}

// secretFields reads a setting from KEY, or from the variable that KEY-env
// names. No error repeats a value, since a secret is easily put in the wrong place.
func (d *Destination) secretFields(key string, set func(string) error) []yamlfile.Field {
	return []yamlfile.Field{
		yamlfile.Key(key, func(n yamlfile.Node) error {
			s, err := n.Text()
			if err == nil && strings.HasPrefix(s, "${") {
				err = fmt.Errorf("variables are not expanded here: write %s-env: NAME", key)
			}
			return cmp.Or(err, set(s))
		}),
		yamlfile.Key(key+"-env", func(n yamlfile.Node) error {
			if !yamlfile.VariableName.MatchString(n.Value) || strings.HasPrefix(n.Value, "whsec_") {
				return fmt.Errorf("%s-env takes the bare name of an environment variable, such as MY_%s", key, strings.ToUpper(key))
			}
			d.variables = append(d.variables, variable{n.Value, n.Line, set})
			return nil
		}),
	}
}

// ResolveDestinations reads what the destinations keep in the environment. path is the settings file's.
func (c *DeliveryConfig) ResolveDestinations(path string, getenv func(string) string) error {
	for _, d := range c.Destinations {
		for _, v := range d.variables {
			err := errors.New("it is not set: set it, or remove the destination")
			if value := strings.TrimSpace(getenv(v.name)); value != "" {
				err = v.set(value)
			}
			if err != nil {
				err = fmt.Errorf("the destination %s reads the variable %s, but %w", d.Name, v.name, err)
				return userfile.Wrap(path, &userfile.LineError{Line: v.line, Err: err})
			}
		}
	}
	return nil
}

func webURL(s string) (*url.URL, error) {
	u, err := url.Parse(s)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.ContainsAny(s, " <>|") {
		return nil, errors.New("that is not a URL: give the whole address, from https://")
	}
	return u, nil
}

func (d *Destination) setURL(s string) error {
	_, err := webURL(s)
	d.URL = s
	return err
}

const keyAdvice = `make one with: echo "whsec_$(openssl rand -base64 32)"`

func (d *Destination) setKey(s string) error {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(s, "whsec_"))
	if err != nil || len(key) < 24 {
		return errors.New("that is not whsec_ and at least 24 bytes in base64 (" + keyAdvice + ")")
	}
	d.Secret = s
	return nil
}

func (d *Destination) notify(n yamlfile.Node) error {
	notifiable := []forayv1.SendContent{forayv1.SendContent_SEND_CONTENT_WAITS, forayv1.SendContent_SEND_CONTENT_ALERTS}
	for _, content := range notifiable {
		if strings.EqualFold(n.Value, enum.Word(content)) {
			d.Notify = tidy.Distinct(append(d.Notify, content))
			return nil
		}
	}
	return fmt.Errorf("notify cannot be %s: write [waits], [alerts] or [waits, alerts]; "+
		"a study asks for its own report with deliver", tidy.Quote(n.Value))
}

// oneOf returns a parser of the given words, which ignores case and hyphens.
func oneOf(what string, words ...string) func(string) (string, error) {
	return func(s string) (string, error) {
		if word := strings.ToLower(strings.ReplaceAll(s, "-", "")); slices.Contains(words, word) {
			return word, nil
		}
		return "", fmt.Errorf("%s cannot be %s: use one of %s", what, tidy.Quote(s), strings.Join(words, ", "))
	}
}
