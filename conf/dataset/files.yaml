# Your own data: a folder of CSV or Parquet tables, or one .mat or .npz file. See docs/your-data.md.
_target_: mvgc.data.files.reader.read_files
name: files
views: null
path: null

# Names of the special columns, if they are not the usual ones. Each takes a name or a list of names.
id_column: null  # nodes: id
label_column: null  # nodes: label, if there is one
source_column: null  # edges: source
target_column: null  # edges: target
weight_column: null  # edges and links: weight, if there is one
node_column: null  # links: node, or the first of two columns
entity_column: null  # links: entity, or the other of two columns

# Columns of the nodes' table whose role should not be guessed.
numeric: []
categorical: []
text: []
ignore: []  # also variables of a .mat or .npz file

# How the CSV files are written. null leaves it to each file's content.
encoding: utf-8
delimiter: null  # comma, semicolon, tab, space or a character
decimal: null  # point or comma
date_format: null  # such as "%d/%m/%Y"

# The variables of a .mat or .npz file. Left empty, their names and shapes decide.
graph_keys: []
feature_keys: []
label_key: null
n_nodes: null  # needed only where the shapes leave the orientation open

# Features without any graph get nearest-neighbour graphs.
neighbours: 10
seed: 0  # breaks ties between neighbours
