package provider

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/autoscale-plus/kubectl-autoscale-plus/pkg/plugin/internal/cli"
)

const (
	providerHeading = "Provider"
	// ClusterFlag chooses objects rather than sets anything, so it also rules out the
	// providers that do not take it.
	ClusterFlag = "cluster-name"
)

// command is one verb of a noun, and what it has worked out so far.
type command[S any] struct {
	*Noun[S]
	Call
	verb string
	// chosen is --provider.
	chosen string
	// takers names, for each flag that not all take, the providers that do.
	takers map[string][]string
	// connections are the flags that choose a provider, and settings those that say
	// what a write changes.
	connections, settings []string

	// reads is set for a verb that changes nothing.
	reads   bool
	opened  []*Provider[S]
	sources []cli.Source
}

// newCommand adds --provider, the shared flags, and those of each provider that has the verb.
func (n *Noun[S]) newCommand(cmd *cobra.Command, verb string, addShared func(*cobra.Command)) *command[S] {
	c := &command[S]{Noun: n, Call: Call{Command: cmd}, verb: verb, takers: map[string][]string{}}
	var names, able []string
	for _, provider := range n.Providers {
		if _, has := provider.Verbs[verb]; has && !provider.Fallback {
			able = append(able, provider.Name)
		}
		if !provider.Fallback {
			names = append(names, provider.Name)
		}
	}
	c.settings = c.adding("Settings", func() { addShared(cmd) })
	for _, name := range c.settings {
		c.shareFlag(name, able)
	}
	c.adding(providerHeading, func() {
		cli.Choice(cmd, &c.chosen, "provider", "NAME", strings.Join(able, ", ")+" (default: what the cluster shows)", names...)
	})
	for _, provider := range n.Providers {
		c.addFlagsOf(provider)
	}
	c.settings = slices.DeleteFunc(c.settings, func(name string) bool { return name == ClusterFlag })
	return c
}

func (c *command[S]) shareFlag(name string, able []string) {
	c.takers[name] = []string{}
	for _, provider := range c.Providers {
		if slices.Contains(provider.Verbs[c.verb].Takes, name) {
			c.takers[name] = append(c.takers[name], provider.Name)
		}
	}
	if len(c.takers[name]) < len(able) {
		c.Command.Flags().Lookup(name).Usage += " [" + strings.Join(c.takers[name], ", ") + "]"
	}
}

// addFlagsOf adds the connection flags even for a verb that the provider lacks, so that
// the verb is what is refused.
func (c *command[S]) addFlagsOf(provider *Provider[S]) {
	verb, has := provider.Verbs[c.verb]
	var own, connection []string
	if verb.AddFlags != nil {
		own = c.adding(provider.Title+" only", func() { verb.AddFlags(c.Command) })
	}
	if provider.AddConnectionFlags != nil {
		connection = c.adding(providerHeading, func() { provider.AddConnectionFlags(c.Command.Flags()) })
	}
	for _, name := range slices.Concat(own, connection) {
		c.takers[name] = []string{provider.Name}
		if !has {
			c.Command.Flags().Lookup(name).Hidden = true
		}
	}
	c.settings, c.connections = append(c.settings, own...), append(c.connections, connection...)
}

// adding returns the names of the flags that add defines.
func (c *command[S]) adding(heading string, add func()) (names []string) {
	cli.Section(c.Command, heading, func(flags *pflag.FlagSet) {
		add()
		flags.VisitAll(func(flag *pflag.Flag) {
			if cli.SectionOf(flag) == "" {
				names = append(names, flag.Name)
			}
		})
	})
	return names
}

// refusal names the verb, or the first flag, that a provider cannot honour.
func (c *command[S]) refusal(provider *Provider[S]) (err error) {
	if _, has := provider.Verbs[c.verb]; !has {
		var verbs []string
		for _, sibling := range c.Command.Parent().Commands() {
			if _, has := provider.Verbs[sibling.Name()]; has {
				verbs = append(verbs, sibling.Name())
			}
		}
		return fmt.Errorf("`%s %s` does not work with %s, which has %s", c.Name, c.verb, provider.Name, strings.Join(verbs, ", "))
	}
	c.Command.Flags().VisitAll(func(flag *pflag.Flag) {
		if takers, limited := c.takers[flag.Name]; flag.Changed && limited && !slices.Contains(takers, provider.Name) {
			err = cmp.Or(err, fmt.Errorf("--%s does not work with %s, only with %s; leave it out", flag.Name, provider.Name, strings.Join(takers, " and ")))
		}
	})
	return err
}
