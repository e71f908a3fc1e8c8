package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/serial"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/source"
)

type serialized struct {
	target
	Dataset       value.Value   `arg:"dataset" doc:"The data."`
	DatasetPillar string        `arg:"dataset_pillar" doc:"The pillar key that holds the data."`
	Serializer    string        `arg:"serializer" doc:"yaml, which is the default, json, toml, python, configparser or keyvalue."`
	Formatter     string        `arg:"formatter" doc:"Stands in for serializer."`
	WriteOptions  []*value.Dict `arg:"serializer_opts" doc:"Options for the format, such as indent."`
	ReadOptions   []*value.Dict `arg:"deserializer_opts" doc:"Options for reading the file, with merge_if_exists."`
	MergeIfExists bool          `arg:"merge_if_exists" doc:"Merge the data over what the file holds. Mappings merge, and lists are replaced."`
	charset
	placement
}

func newSerialized() *serialized { return &serialized{placement: defaultPlacement()} }

func (s *serialized) Validate() error {
	switch {
	case s.Serializer != "" && s.Formatter != "":
		return errors.New("Only one of serializer and formatter are allowed")
	case value.Truthy(s.Dataset) && s.DatasetPillar != "":
		return errors.New("Only one of 'dataset' and 'dataset_pillar' is permitted")
	case value.IsNone(s.Dataset) && s.DatasetPillar == "":
		return errors.New("Neither 'dataset' nor 'dataset_pillar' was defined")
	}
	if _, err := serial.Serialize(s.format(), value.NewDict(0), nil); err != nil {
		return fmt.Errorf("there is no serializer %q: use yaml, json, toml, python, configparser or keyvalue", s.format())
	}
	return s.target.Validate()
}

func (s *serialized) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	found, err := s.locate(env.Host)
	if err != nil || !s.Create && !found.IsRegular() {
		return notCreated(&found), err
	}
	dataset, err := s.dataset(ctx, env)
	if err != nil {
		return states.Plan{}, err
	}
	identity := value.Repr(dataset)
	existing, dataset, err := s.merge(env, &found, dataset)
	if err != nil {
		return states.Plan{}, err
	}
	var content *source.File
	if existing == nil || !value.Equal(existing, dataset) {
		if content, err = s.content(dataset); err != nil {
			return states.Plan{}, err
		}
	}
	plan, err := s.place(ctx, env, &found, content)
	if plan.Content = identity; plan.Do == nil {
		if content == nil {
			plan.Comment = "The file " + found.path + " is in the correct state"
			plan.Preview = plan.Comment
		}
		return plan, err
	}
	plan.Preview = "Dataset will be serialized and stored into " + found.path
	if existing != nil && content != nil && s.ShowChanges {
		plan.Changes.Set("diff", dataDiff(existing, dataset)) // the action reports the same mapping
	}
	return plan, err
}

func (s *serialized) Produce(ctx context.Context, env *states.Env) ([]states.Product, error) {
	dataset, err := s.dataset(ctx, env)
	if err != nil {
		return nil, err
	}
	content, err := s.content(dataset)
	if err != nil {
		return nil, err
	}
	return s.product(ctx, s.Name, content), nil
}

func (s *serialized) format() string {
	return strings.ToLower(cmp.Or(s.Serializer, s.Formatter, "yaml"))
}

func (s *serialized) dataset(ctx context.Context, env *states.Env) (value.Value, error) {
	if s.DatasetPillar == "" {
		return s.Dataset, nil
	}
	pillar, err := env.Render.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	dataset := data.Traverse(pillar, s.DatasetPillar, data.Delimiter)
	if value.IsNone(dataset) {
		return nil, fmt.Errorf("Pillar %s does not exist", s.DatasetPillar)
	}
	return dataset, nil
}

// merge returns what the file holds, or nil if that plays no part, and what it is to hold.
func (s *serialized) merge(env *states.Env, found *entry, dataset value.Value) (existing, merged value.Value, err error) {
	if !s.MergeIfExists || !found.IsRegular() {
		return nil, dataset, nil
	}
	text, err := readText(env.Host, found.path)
	if err == nil {
		text, err = data.Text([]byte(text))
	}
	if err == nil && !isBlank(text) {
		existing, err = serial.Deserialize(s.format(), text, joinOptions(value.NewDict(0), s.ReadOptions))
	}
	if err != nil {
		return nil, nil, fmt.Errorf("Failed to deserialize existing data: %w", err)
	}
	if value.IsNone(existing) {
		return nil, dataset, nil
	}
	old, oldIsDict := existing.(*value.Dict)
	update, updateIsDict := dataset.(*value.Dict)
	if !oldIsDict || !updateIsDict {
		return nil, nil, errors.New("merge_if_exists needs both the file and the dataset to be mappings")
	}
	both := data.Clone(old)
	data.Update(both, update, false)
	return existing, both, nil
}

func (s *serialized) content(dataset value.Value) (*source.File, error) {
	options := value.NewDict(2)
	switch s.format() {
	case "yaml":
		options.Set("default_flow_style", value.Bool(false))
		options.Set("allow_unicode", value.Bool(s.Encoding != ""))
	case "json":
		options.Set("indent", value.Int(2))
		options.Set("sort_keys", value.Bool(true))
		options.Set("separators", value.Strs([]string{",", ": "}))
	}
	text, err := serial.Serialize(s.format(), dataset, joinOptions(options, s.WriteOptions))
	if err == nil {
		text, err = s.encode(text + "\n")
	}
	return source.Literal(text), err
}

func joinOptions(options *value.Dict, given []*value.Dict) *value.Dict {
	for _, some := range given {
		options.Update(some)
	}
	return options
}

// dataDiff describes the values that a merge changes, in the shape of Salt's.
func dataDiff(old, merged value.Value) *value.Dict {
	oldDict, oldIsDict := old.(*value.Dict)
	mergedDict, mergedIsDict := merged.(*value.Dict)
	if !oldIsDict || !mergedIsDict {
		return value.DictOf(value.Pair("new", merged), value.Pair("old", cmp.Or[value.Value](old, value.Str("<_null_>"))))
	}
	diff := value.NewDict(1)
	for key, now := range mergedDict.All() {
		if before := oldDict.GetKey(key); before == nil || !value.Equal(before, now) {
			diff.SetKey(key, dataDiff(before, now))
		}
	}
	return diff
}
