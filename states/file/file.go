// Package file holds the file.* states and functions: whole files and trees,
// links, and edits to files that something else owns.
package file

import (
	"context"
	"slices"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
)

// Module returns the states and functions.
func Module() states.Module {
	return states.Module{
		States:    slices.Concat(wholeStates(), editStates()),
		Functions: slices.Concat(metadataFunctions(), contentFunctions(), writingFunctions(), sourceFunctions(), downloadFunctions()),
	}
}

func wholeStates() []states.Definition {
	windows := []string{"win_owner", "win_perms", "win_deny_perms", "win_inheritance", "win_perms_reset"}
	return []states.Definition{
		{
			Name: "file.managed", Doc: "Gives a file its content, owner and mode.",
			New:         func() states.State { return newManaged() },
			Unsupported: []string{"selinux", "signature", "source_hash_sig", "signed_by_any", "signed_by_all"},
			Ignored:     append([]string{"keep_source", "env", "keyring", "gnupghome"}, windows...),
		},
		{
			Name: "file.directory", Doc: "Makes a folder, and sets the owner and mode of it and of what it holds.",
			New: func() states.State { return newDirectory() }, Ignored: windows,
		},
		{
			Name: "file.recurse", Doc: "Copies a folder from the repository.",
			New:         func() states.State { return newRecurse() },
			Unsupported: []string{"selinux"}, Ignored: append([]string{"keep_source", "env", "makedirs"}, windows...),
		},
		{
			Name: "file.serialize", Doc: "Writes data to a file as YAML, JSON or another format.",
			New: func() states.State { return newSerialized() }, Ignored: []string{"env"},
		},
		{
			Name: "file.symlink", Doc: "Makes a symbolic link.",
			New: func() states.State { return &symlink{} }, Ignored: append([]string{"follow_symlinks"}, windows...),
		},
		{Name: "file.hardlink", Doc: "Gives a file another name.", New: func() states.State { return &hardlink{} }},
		{Name: "file.copy", Doc: "Copies a local file or folder, unless the path is taken.", New: func() states.State { return &copied{} }},
		{Name: "file.absent", Doc: "Deletes a file, a link or a whole folder. A pipe, socket or device stays.", New: func() states.State { return &absent{} }, Removes: true},
		{Name: "file.exists", Doc: "Fails unless something is at a path.", New: func() states.State { return &exists{} }},
		{Name: "file.missing", Doc: "Fails if something is at a path.", New: func() states.State { return &notThere{} }},
		{Name: "file.accumulated", Doc: "Collects text for another state's template or block.", New: func() states.State { return &accumulated{} }},
	}
}

// editStates change a part of something that they do not own.
func editStates() []states.Definition {
	all := []states.Definition{
		{Name: "file.rename", Doc: "Moves a file or folder, if it is still there.", New: func() states.State { return &renamed{} }},
		{Name: "file.tidied", Doc: "Deletes files from a folder by name, age or size.", New: func() states.State { return newTidied() }},
		{Name: "file.touch", Doc: "Sets a file's times on every run, and makes it if it is absent.", New: func() states.State { return &touch{} }, Strict: true},
		{Name: "file.append", Doc: "Adds text at the end of a file, unless it is there.", New: func() states.State { return newAppended() }, Strict: true},
		{Name: "file.prepend", Doc: "Adds text at the start of a file, unless it is there.", New: func() states.State { return newPrepended() }, Strict: true},
		{
			Name: "file.replace", Doc: "Replaces the matches of a regular expression in a file.",
			New: func() states.State { return newReplaced() }, Strict: true, Ignored: []string{"bufsize"},
		},
		{
			Name: "file.line", Doc: "Inserts, replaces or deletes a line.",
			New: func() states.State { return newLine() }, Strict: true, Ignored: []string{"quiet"},
		},
		{Name: "file.blockreplace", Doc: "Manages the text between two markers.", New: func() states.State { return newBlock() }, Strict: true},
		{Name: "file.comment", Doc: "Comments out the lines that match.", New: func() states.State { return &commented{commenting: newCommenting()} }, Strict: true},
		{Name: "file.uncomment", Doc: "Uncomments the lines that match.", New: func() states.State { return &uncommented{newCommenting()} }, Strict: true},
		{
			Name: "file.keyvalue", Doc: "Sets keys in a file of key and value lines.",
			New: func() states.State { return newKeyValue() }, Strict: true, Ignored: []string{"search_only"},
		},
	}
	for i := range all {
		all[i].Edits = true
	}
	return all
}

// action is a Plan's Do.
type action = func(context.Context, *host.Writer) (states.Outcome, error)

// outcome is the result of an action that either did all of its work or none.
func outcome(comment string, changes *value.Dict, err error) (states.Outcome, error) {
	if err != nil {
		return states.Outcome{}, err
	}
	return states.Outcome{Comment: comment, Changes: changes}, nil
}

// inOrder takes steps up to the first that fails.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
