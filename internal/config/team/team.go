// Package team reads the settings that say who people are and how they come
// in: roles, the identity provider, Slack and the mailbox.
package team

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/foray/foray/internal/config/yamlfile"
	"github.com/foray/foray/internal/text/tidy"
)

// Config is the part of the settings file that is about people. A way in that is not set up is nil.
type Config struct {
	SignIn  *SignIn
	Slack   *Slack
	Mailbox *Mailbox

	people []*person
	rules  []rule
}

// person gives one name to someone's address and Slack user.
type person struct{ name, address, slack string }

// rule gives a role to an address, to all at a domain, or to a group. Only one of those is set.
type rule struct{ role, address, domain, group string }

var (
	tokenName = regexp.MustCompile(`^[\w.@-]{1,64}$`)
	// Only ASCII, since other letters have look-alikes, and some have ASCII ones as their lower case.
	plainAddress = regexp.MustCompile(`^[\w.+'%=-]{1,64}@[A-Za-z0-9][A-Za-z0-9.-]{0,188}$`)
	slackUser    = regexp.MustCompile(`^[UW][A-Z0-9]{2,20}$`)
)

// ParseAddress returns a plain e-mail address in lower case.
func ParseAddress(s string) (string, error) {
	if !plainAddress.MatchString(s) {
		return "", fmt.Errorf("%s is not a plain e-mail address, such as ann@example.com", tidy.Quote(s))
	}
	return strings.ToLower(s), nil
}

// Fields returns the keys of the settings file that fill in c.
func (c *Config) Fields() []yamlfile.Field {
	return []yamlfile.Field{
		yamlfile.Key("roles", c.readRoles),
		yamlfile.Key("people", yamlfile.Entries("people", c.readPerson)),
		yamlfile.Key("sign-in", yamlfile.Into(&c.SignIn, readSignIn)),
		yamlfile.Key("slack", yamlfile.Into(&c.Slack, readSlack)),
		yamlfile.Key("mailbox", yamlfile.Into(&c.Mailbox, readMailbox)),
	}
}

// Check returns what the parts lack of each other.
func (c *Config) Check(publicURL string) error {
	switch {
	case c.SignIn != nil && publicURL == "":
		return errors.New("sign-in needs public-url, to which the identity provider sends people back")
	case c.SignIn != nil && len(c.rules) == 0:
		return errors.New(`sign-in lets nobody in without roles: add, for example, roles: {run: ["*@example.com"]}`)
	}
	return nil
}

func (c *Config) readRoles(n yamlfile.Node) error {
	var fields []yamlfile.Field
	for _, role := range []string{"read", "run", "review", "admin"} {
		fields = append(fields, yamlfile.Key(role, yamlfile.Each(func(n yamlfile.Node) error {
			r, err := parseRule(role, n)
			c.rules = append(c.rules, r)
			return err
		})))
	}
	return n.Fields("the roles", fields)
}

func parseRule(role string, n yamlfile.Node) (rule, error) {
	const forms = `write ann@example.com, "*@example.com" or "group:NAME"`
	if !n.IsScalar() {
		return rule{}, errors.New("a role goes to addresses and groups: " + forms)
	}
	if group, ok := strings.CutPrefix(n.Value, "group:"); ok && strings.TrimSpace(group) != "" {
		return rule{role: role, group: strings.TrimSpace(group)}, nil
	}
	if domain, ok := strings.CutPrefix(n.Value, "*@"); ok && plainAddress.MatchString("x@"+domain) {
		return rule{role: role, domain: strings.ToLower(domain)}, nil
	}
	address, err := ParseAddress(n.Value)
	if err != nil {
		return rule{}, fmt.Errorf("%s cannot have a role: %s", tidy.Quote(n.Value), forms)
	}
	return rule{role: role, address: address}, nil
}

func (c *Config) readPerson(name string, n yamlfile.Node) error {
	p := &person{name: name}
	if address, err := ParseAddress(name); err == nil {
		p.name = address
		p.address = address
	} else if !tokenName.MatchString(name) {
		return fmt.Errorf("%s cannot name a person: use their token's name, or their address", tidy.Quote(name))
	}
	err := n.Fields("a person", []yamlfile.Field{
		yamlfile.Key("email", yamlfile.Into(&p.address, yamlfile.Parsed(ParseAddress))),
		yamlfile.Key("slack", yamlfile.Into(&p.slack, yamlfile.Parsed(parseSlackUser))),
	})
	if err != nil {
		return err
	}
	if strings.Contains(p.name, "@") && p.address != p.name {
		return fmt.Errorf("%s is named by an address, and cannot have another", p.name)
	}
	for _, other := range c.people {
		if p.address != "" && p.address == other.address || p.slack != "" && p.slack == other.slack {
			return fmt.Errorf("%s and %s have the same address or Slack user: keep one name", other.name, p.name)
		}
	}
	c.people = append(c.people, p)
	return nil
}

func parseSlackUser(s string) (string, error) {
	if !slackUser.MatchString(s) {
		return "", fmt.Errorf("%s is not a Slack member ID such as U012AB3CD: copy it from their profile", tidy.Quote(s))
	}
	return s, nil
}

// NameAt returns the name of whoever has an address, which is the address unless the settings give another.
func (c *Config) NameAt(address string) string {
	for _, p := range c.people {
		if p.address == address && address != "" {
			return p.name
		}
	}
	return address
}

// NameInSlack returns the name of a Slack user, or "".
func (c *Config) NameInSlack(id string) string {
	for _, p := range c.people {
		if p.slack == id && id != "" {
			return p.name
		}
	}
	return ""
}

// Names returns those whom the settings name one by one.
func (c *Config) Names() (names []string) {
	for _, p := range c.people {
		names = append(names, p.name)
	}
	for _, r := range c.rules {
		if r.address != "" {
			names = append(names, c.NameAt(r.address))
		}
	}
	return names
}

// addressOf returns a person's address, or "".
func (c *Config) addressOf(name string) string {
	for _, p := range c.people {
		if p.name == name {
			return p.address
		}
	}
	address, _ := ParseAddress(name) // a token's name need not be one
	if address != name || c.NameAt(address) != name {
		return ""
	}
	return address
}

// RolesOf returns the roles that a person has by their address and their groups.
func (c *Config) RolesOf(name string, groups []string) (roles []string) {
	address := c.addressOf(name)
	if address == "" {
		return nil
	}
	_, domain, _ := strings.Cut(address, "@")
	for _, r := range c.rules {
		if r.address == address || r.domain == domain || r.group != "" && slices.Contains(groups, r.group) {
			roles = append(roles, r.role)
		}
	}
	return roles
}
