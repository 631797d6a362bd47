# Sourced by resp.sh and thrift.sh: puts Python with redis-py, and Node with its two clients, on the path.

conda_forge clients nodejs=22 python=3.12 pip
export PATH=$tools/clients/bin:$PATH NODE_PATH=$tools/clients/node_modules
python3 -m pip install -q --root-user-action=ignore redis==8.2.1
npm install --silent --ignore-scripts --prefix "$tools/clients" redis@6.4.0 thrift@0.24.0
